"""Files that are fetched once, and checked whenever they are used."""

import hashlib
import os
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hw4.system import files
from hw4.system.errors import Hw4Error

TIMEOUTS = (5.0, 15.0)  # seconds: to connect, and then for a stall
PAUSES = (1.0, 3.0)  # seconds before each further attempt


@dataclass(frozen=True)
class Download:
    """Files under one address, with their SHA-256."""

    name: str
    address: str
    checksums: Mapping[str, str]
    notice: str = ""

    def on_disk(self) -> list[Path] | None:
        """The files, if they are all in HW4_DATA or were fetched before."""
        for root in filter(None, [os.environ.get("HW4_DATA"), download_folder()]):
            paths = [files.expanded(root) / self.name / file for file in self.checksums]
            if all(path.is_file() for path in paths):
                return paths
        return None

    def paths(self) -> list[Path]:
        """The files, checked, and fetched first if need be."""
        paths = self.on_disk() or [download_folder() / self.name / file for file in self.checksums]
        missing = [path for path in paths if not path.is_file()]
        for path in missing:
            self._fetch(path, started=path != missing[0])
        if missing and self.notice:
            print(self.notice, file=sys.stderr)
        for path in paths:
            if hashlib.sha256(path.read_bytes()).hexdigest() != self.checksums[path.name]:
                raise Hw4Error(f"{path} has the wrong checksum; delete or replace it")
        return paths

    def _fetch(self, path: Path, *, started: bool) -> None:
        """Try again only once the server has been reached, so that no network fails quickly."""
        import pooch  # slow to import, and needed only once
        from tqdm import tqdm

        file, folder = path.name, path.parent
        url = f"{(os.environ.get('HW4_MIRROR') or self.address).rstrip('/')}/{file}"
        pooch.get_logger().setLevel("WARNING")
        for pause in [*PAUSES, None]:
            bar = tqdm(desc=file, total=1, unit="B", unit_scale=True, leave=False, disable=None)
            downloader = pooch.HTTPDownloader(bar, 1 << 16, timeout=TIMEOUTS)
            try:
                with bar:
                    pooch.retrieve(url, self.checksums[file], file, folder, None, downloader)
                return
            except (OSError, ValueError) as error:
                reason, may_pass = _diagnosis(error, started)
            if pause is None or not may_pass:
                break
            print(f"Trying {file} again ({reason}).", file=sys.stderr)
            time.sleep(pause)
            started = True
        raise Hw4Error(
            f"cannot fetch {url} ({reason}); "
            f"put {', '.join(self.checksums)} in {folder}, or set HW4_DATA or HW4_MIRROR"
        )


def download_folder() -> Path:
    """Where fetched treebanks are kept."""
    return files.CHECKOUT / "data" if files.CHECKOUT else files.cache_folder() / "data"


def _diagnosis(error: Exception, started: bool) -> tuple[str, bool]:
    """A few words in place of the paragraph that a failed request gives, and if it may pass."""
    from requests import exceptions
    from urllib3.exceptions import MaxRetryError  # what requests wraps if it could not connect

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"HTTP {status}", status >= 500 or status in (408, 429)
    if isinstance(error, exceptions.ChunkedEncodingError):
        return "the transfer broke off", True
    if isinstance(error, exceptions.ConnectionError | exceptions.Timeout):
        reason = "no secure connection" if isinstance(error, exceptions.SSLError) else "no answer"
        return reason, started or not isinstance(error.args[0], MaxRetryError)
    return str(error) if isinstance(error, OSError) else "wrong checksum", False
