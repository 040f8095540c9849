# A new revision of the demo fleet. It gets a quarter of the matches for ten seconds, and then half
# of them until `stadion rollout resume demo`.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: demo
spec:
  replicas: 3
  strategy:
    canary:
      steps:
        - {weight: 25, durationSeconds: 10}
        - {weight: 50}
      readyDeadlineSeconds: 60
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
              env:
                - {name: BUILD, value: "2"}
