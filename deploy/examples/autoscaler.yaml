# Keeps two servers of the demo fleet free, and five on Friday evenings.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: demo
spec:
  fleetName: demo
  scaleDownDelaySeconds: 30
  policy:
    type: Chain
    chain:
      - id: friday
        type: Schedule
        schedule:
          activePeriod: {timezone: Europe/Oslo, startCron: 0 18 * * FRI, duration: 5h}
          policy:
            type: Buffer
            buffer: {bufferSize: 5, maxReplicas: 20}
      - id: usual
        type: Buffer
        buffer: {bufferSize: 2, maxReplicas: 10}
