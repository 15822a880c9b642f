"""Office files are zip archives, and a small one can unpack to fill the memory."""

import io
import zipfile

from kbsearch.errors import InputError

MAX_UNPACKED_BYTES = 500 * 2**20


def checked_archive(data: bytes) -> io.BytesIO:
    file = io.BytesIO(data)
    try:
        with zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile:
        raise InputError("It is damaged, encrypted or in an older format. Save it again with no password.") from None
    if unpacked > MAX_UNPACKED_BYTES:
        raise InputError(f"It unpacks to over {MAX_UNPACKED_BYTES // 2**20} MB. Split or exclude it.")
    file.seek(0)
    return file
