// A shop on the History API. It draws each page from /api/ and the same path.
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Route, Routes, useLocation } from "react-router-dom";

function Product() {
  const { pathname } = useLocation();
  const [product, setProduct] = useState(null);
  useEffect(() => void fetch("/api" + pathname).then(answer => answer.json()).then(setProduct), [pathname]);
  if (!product) return <p>Loading…</p>;
  return (
    <main>
      <h1>{product.name}</h1>
      <img src={pathname + ".png"} alt="" />
      {product.paragraphs.map(text => <p key={text}>{text}</p>)}
      <ul>{product.links.map(to => <li key={to}><Link to={to}>{to}</Link></li>)}</ul>
    </main>
  );
}

createRoot(document.getElementById("root")).render(
  <BrowserRouter><Routes><Route path="*" element={<Product />} /></Routes></BrowserRouter>,
);
