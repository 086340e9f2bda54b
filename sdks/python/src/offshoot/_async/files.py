import os
import secrets
from functools import partial
from pathlib import Path

from offshoot import models

from .api import AsyncApi
from .concurrency import in_thread


class AsyncFiles:
    """The tenant's files. Pass a `file_id` in `attachments`, and find those that a run made in its `files`."""

    def __init__(self, api: AsyncApi) -> None:
        self._api = api

    async def upload(
        self, source: str | os.PathLike[str] | bytes, *, name: str | None = None, idempotency_key: str | None = None
    ) -> models.File:
        """Streams the file at a path, or sends bytes, which need a `name`. The name decides the media type."""
        content = source if isinstance(source, bytes) else Path(source)
        if isinstance(content, Path):
            # A missing file is the caller's error, and must not look like an outage.
            await in_thread(content.stat)
            name = name or content.name
        if name is None:
            raise TypeError("Give the bytes a name, such as name='report.pdf'")
        return await self._api.upload_file(content, name=name, idempotency_key=idempotency_key)

    async def get(self, file_id: str) -> models.File:
        return await self._api.get_file(file_id)

    async def download(self, file_id: str) -> bytes:
        """The whole file, in memory."""
        return b"".join([chunk async for chunk in self._api.download_file(file_id)])

    async def save(self, file_id: str, path: str | os.PathLike[str]) -> None:
        """Streams it to the disk. The path gets all of it, or stays as it was."""
        target = Path(path)
        await in_thread(partial(_assert_replaceable, target))
        unfinished = target.with_name(f".offshoot-{secrets.token_hex(8)}")
        try:
            with unfinished.open("xb") as file:
                async for chunk in self._api.download_file(file_id):
                    await in_thread(partial(file.write, chunk))
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)

    async def delete(self, file_id: str) -> None:
        await self._api.delete_file(file_id)


def _assert_replaceable(path: Path) -> None:
    # A rename would replace a link, a pipe or a device, such as /dev/stdout.
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise ValueError(f"{path} is a link or not a regular file: name another path, or use download()")
