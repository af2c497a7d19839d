"""Where an application lands, and who may submit it."""
