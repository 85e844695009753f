"""A pseudo-terminal, for output that depends on whether a person is reading it."""

import contextlib
import os
import threading


class Terminal:
    """Give `fd` to a process inside the `with` block; `text` is what it wrote, afterwards."""

    def __enter__(self):
        self._reading_end, self.fd = os.openpty()
        self._bytes = b""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        return self

    def type(self, keys):
        os.write(self._reading_end, keys.encode())

    def _read(self):
        # Linux reports the last writer's closing as an error, not as the end of the file.
        with contextlib.suppress(OSError):
            while chunk := os.read(self._reading_end, 65536):
                self._bytes += chunk

    def __exit__(self, *_):
        os.close(self.fd)
        self._reader.join(timeout=60)
        os.close(self._reading_end)
        self.text = self._bytes.decode()
