"""TDP: a variable in tdp_vars, deployed by Ansible playbooks."""
