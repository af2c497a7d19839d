"""What ran on a cluster, why it waited, and what another config would have done to it."""
