"""Archives as GitHub serves them, and as it never would."""

import io
import tarfile


def packed(files, *entries):
    """`files` lie below one top folder. `entries` are added as they are."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz", compresslevel=1) as archive:
        for path, content in files.items():
            content = content.encode() if isinstance(content, str) else content
            archive.addfile(entry(f"top/{path}", size=len(content)), io.BytesIO(content))
        for each in entries:
            archive.addfile(each)
    data.seek(0)
    return data


def entry(name, **attributes):
    made = tarfile.TarInfo(name)
    for attribute, value in attributes.items():
        setattr(made, attribute, value)
    return made
