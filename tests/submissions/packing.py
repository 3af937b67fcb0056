"""Builds downloads from {path: content}. A path that ends in / is an empty folder."""

import io
import zipfile


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def as_zip(path, files):
    path = path.with_name(f"{path.name}.zip")
    path.write_bytes(zipped(files))
    return path


def as_folder(path, files):
    path.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            (path / name).mkdir(exist_ok=True)
        else:
            (path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return path
