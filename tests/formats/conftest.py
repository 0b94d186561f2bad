import io
import zipfile

import pytest
from PIL import Image

from mlrej.formats import ReadOptions, Report, read


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or {name: content} (a ZIP file), and return the path."""

    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for member, data in content.items():
                    archive.writestr(member, data)
        else:
            path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def load():
    """Read paths, and return the items and the report."""

    def load(*paths, **options):
        report = Report()
        return list(read(paths, ReadOptions(**options), report)), report

    return load


@pytest.fixture
def picture():
    def picture(shade=0, format="JPEG", mode="RGB", **settings):
        data = io.BytesIO()
        Image.new("L", (32, 24), shade).convert(mode).save(data, format, **settings)
        return data.getvalue()

    return picture


@pytest.fixture
def pdf():
    def pdf(stream, filters=b""):
        return (
            b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
            b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
            b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources"
            b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
            b"4 0 obj<</Length %d%s>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>\n"
        ) % (len(stream), filters, stream)

    return pdf


@pytest.fixture
def ods(save):
    def ods(rows):
        spaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("office", "table", "text")
        )
        content = (
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Books">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>"
        )
        kind = "application/vnd.oasis.opendocument.spreadsheet"
        return save(
            "a.ods", {"mimetype": kind, "content.xml": content, "META-INF/manifest.xml": "<m/>"}
        )

    return ods
