# Three servers of the demo game. The same manifest runs as local processes under `stadion dev`,
# which ignores `image`, and as pods once `image` names one that holds the `stadion` program.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: demo
spec:
  replicas: 3
  template:
    spec:
      ports:
        - name: default
          containerPort: 7654
      counters:
        rooms: {count: 0, capacity: 10}
      lists:
        players: {capacity: 100}
      template:
        spec:
          containers:
            - name: game
              image: stadion
              command: [stadion]
              args: [demo-game, --port, $(STADION_PORT_DEFAULT)]
