partitions:
  - name: default
    placementrules:
      - name: tag
        value: namespace
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: etl
            resources:
              guaranteed: {memory: 200Gi, vcore: 64}
              max: {memory: 300Gi, vcore: 96}
          - name: ml
            resources:
              guaranteed: {memory: 120Gi, vcore: 32}
