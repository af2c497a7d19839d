"""How the showback page writes its figures, and what the Usage pages say of the demo."""

from django import template

from queueadmin.workloads.simulating import is_simulating

register = template.Library()

register.filter(is_simulating)
