// Notes whose routes are fragments, one of them loaded only when it is shown.
import { createApp, h } from "vue";
import { RouterLink, RouterView, createRouter, createWebHashHistory } from "vue-router";

const link = to => h(RouterLink, { to }, () => `to ${to}`);
const routes = [
  { path: "/", component: { render: () => h("main", [h("h1", "All notes"), link("/note/1"), link("/note/2#end")]) } },
  { path: "/note/:id", props: true, component: { props: ["id"], render: it => h("p", [`Note number ${it.id}`, link("/about")]) } },
  { path: "/about", component: () => fetch("about.txt").then(answer => answer.text()).then(text => ({ render: () => h("p", text) })) },
];
createApp({ render: () => h(RouterView) }).use(createRouter({ history: createWebHashHistory(), routes })).mount("#app");
