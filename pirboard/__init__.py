"""pirboard: what is true of Paddle's PIR and CINN migration."""
