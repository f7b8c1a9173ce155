"""fuzz --hosts: the engines run on other machines, and all else stays on this one."""
