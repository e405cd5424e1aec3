"""The flopstat command as pip installs it. There is no Python API."""
