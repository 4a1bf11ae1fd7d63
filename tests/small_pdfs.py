"""PDFs written out by hand, for tests."""

_FONT = "<< /Type /Font /Subtype /Type1 /BaseFont /{} >>"
_FONTS = f"/Font << /F {_FONT.format('Helvetica')} /C {_FONT.format('Courier')} >>"


def line(text, y, size=10, font="F", x=72):
    return f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET\n"


def _stream(content, keys=""):
    return f"<< {keys} /Length {len(content)} >>\nstream\n{content}\nendstream"


def pdf(*pages, trailer="", resources="", more=()):
    """Each page is its drawing commands. The objects in `more` are numbered from 3."""
    first = 3 + len(more)
    kids = " ".join(f"{first + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        *more,
    ]
    for content in pages:
        keys = (
            f"/MediaBox [0 0 612 792] /Resources << {_FONTS} {resources} >> /Contents {len(objects) + 2} 0 R"
        )
        objects += [f"<< /Type /Page /Parent 2 0 R {keys} >>", _stream(content)]
    file, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, text in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{text}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(file)}\n%%EOF\n"
    return (file + table + end).encode("latin-1")


def encrypted():
    lock = f"<< /Filter /Standard /V 1 /R 2 /O <{'ab' * 32}> /U <{'cd' * 32}> /P -4 >>"
    return pdf(line("Secret", 700), trailer="/Encrypt 3 0 R /ID [<00> <00>]", more=[lock])


def endless():
    """Each of its forms draws the next ten times."""
    keys = "/Subtype /Form /BBox [0 0 9 9] /Resources << /XObject << /X {} 0 R >> >>"
    forms = [_stream("/X Do " * 10, keys.format(number + 4)) for number in range(12)]
    return pdf("/X Do", resources="/XObject << /X 3 0 R >>", more=forms)
