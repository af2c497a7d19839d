"""The `queueadmin` command. Commands on files import no Django."""
