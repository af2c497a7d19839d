- id: queueadmin-check
  name: queueadmin check
  description: Would the scheduler start on this queue config?
  entry: queueadmin check
  language: python
  files: (^|/)(capacity-scheduler\.xml|federation-weights\.xml|queues\.ya?ml)$
