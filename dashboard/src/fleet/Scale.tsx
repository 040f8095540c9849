import { useState } from "preact/hooks";
import { scale } from "../api/changes";
import { type Fleet, named, titleOf } from "../api/objects";
import { counted, number } from "../format";
import { Confirmation } from "../ui/Confirmation";
import { SelectField, TextField } from "../ui/fields";
import { Notice } from "../ui/Notice";
import { hasSeveralLocations } from "./locations";

const MOST_REPLICAS = 100_000;

export function Scale({
  fleet,
  isAutoscaled,
  close,
}: {
  fleet: Fleet;
  isAutoscaled: boolean;
  close(): void;
}) {
  const { locations, drain } = fleet.status;
  // A draining fleet wants no servers, but keeps its declared size for afterwards.
  const sizeOf = (name: string) =>
    (drain
      ? (fleet.spec.locations?.find((one) => one.name === name)?.replicas ?? fleet.spec.replicas)
      : locations.find((one) => one.name === name)?.desiredReplicas) ?? 0;
  const [location, setLocation] = useState(locations[0]?.name ?? "");
  const [replicas, setReplicas] = useState(String(sizeOf(location)));
  const hasSeveral = hasSeveralLocations(fleet);
  const request = { replicas: Number(replicas), location: hasSeveral ? location : undefined };
  const choose = (name: string) => {
    setLocation(name);
    setReplicas(String(sizeOf(name)));
  };
  return (
    <Confirmation
      question={`Scale ${titleOf(named(fleet))}?`}
      verb="Scale"
      act={() => scale(named(fleet), request)}
      close={close}
    >
      {hasSeveral && (
        <SelectField
          label="Location"
          value={location}
          choices={locations.map(({ name }) => name)}
          onValue={choose}
        />
      )}
      <TextField
        label="Servers"
        range={[0, MOST_REPLICAS]}
        isRequired
        value={replicas}
        onValue={setReplicas}
      />
      <p>
        From {number(sizeOf(location))} to {counted(request.replicas, "server")}. Scaling down ends
        no match.
      </p>
      {drain && <Notice tone="warn">It is draining, so this takes effect when that ends.</Notice>}
      {isAutoscaled && (
        <Notice tone="warn">
          Its autoscaler overrides this as soon as its policy gives a size, which a working policy
          does at once.
        </Notice>
      )}
    </Confirmation>
  );
}
