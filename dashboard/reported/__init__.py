"""Results that another CI system gave. No app that measures may import this one."""
