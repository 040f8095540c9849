# A fleet that keeps a warm buffer in each of two regions, as under `stadion dev`. The second has no
# server until a request waits for one: stadion allocate --fleet world --region us --wait 1m
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: world
spec:
  locations:
    - name: eu
    - name: us
  template:
    spec:
      ports:
        - name: default
          containerPort: 7654
      template:
        spec:
          containers:
            - name: game
              image: stadion
              command: [stadion]
              args: [demo-game, --port, $(STADION_PORT_DEFAULT)]
---
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: world
spec:
  fleetName: world
  policy:
    type: Buffer
    buffer: {bufferSize: 2, maxReplicas: 10}
  locations:
    - name: us
      policy:
        type: Buffer
        buffer: {bufferSize: 0, maxReplicas: 10}
