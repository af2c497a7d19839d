"""House rules: what every config and change must keep. The server and the commands on files share all of this."""
