"""FastDeploy, and the backends that only it hosts."""
