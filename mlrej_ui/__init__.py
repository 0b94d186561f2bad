"""What faces a person: the command line, charts, browser components and HTTP routes."""
