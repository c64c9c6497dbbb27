"""Who benefits from a treatment: its effect in each split and along each program."""
