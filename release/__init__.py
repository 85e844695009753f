"""Makes the files of a release. `./dev dist` runs it as `python3 -m release`."""
