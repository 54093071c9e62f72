"""The `patchscope` command."""
