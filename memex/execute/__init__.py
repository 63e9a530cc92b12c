"""Running code in the sandbox, and replying with a digest of what it printed.

The use cases are named here and not imported, so that `memex run` starts without the server's libraries:

- `calls.execute`, `calls.execute_file` and `calls.batch` answer the MCP tools, and can be cancelled.
- `run.run_and_reply` answers `memex run`. `run.perform` runs code without digesting its output.
- `confinement.describe` and `confinement.unhonoured` tell `doctor` what the sandbox does and does not enforce.

A run is checked in `request`, confined in `confinement`, logged in `log` and explained in `status_notes`.
"""
