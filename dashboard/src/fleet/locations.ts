/** Which clusters a fleet's location stands for. Usage is kept by cluster, and not by location. */
import type { Cluster, Fleet, LabelSelector } from "../api/objects";

function selects(
  { matchLabels = {}, matchExpressions = [] }: LabelSelector,
  labels: Cluster["labels"],
) {
  const holds = ({ key, operator, values = [] }: (typeof matchExpressions)[number]) => {
    const value = labels[key];
    if (operator === "Exists") return value !== undefined;
    if (operator === "DoesNotExist") return value === undefined;
    return (value !== undefined && values.includes(value)) === (operator === "In");
  };
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(holds)
  );
}

/** The status leaves out the locations of a missing cell. */
export const hasSeveralLocations = ({ status }: Fleet) =>
  status.locations.length > 1 || !!status.missingCells?.length;

export interface Reach {
  location: string;
  clusters: string[];
  /** Another location selects one of them too. */
  isShared: boolean;
}

export function reachOf(fleet: Fleet, clusters: Cluster[]): Reach[] {
  const reach = (fleet.spec.locations ?? []).map(({ name, clusterSelector }) => {
    const selector = clusterSelector ?? { matchLabels: { region: name } };
    const selected = clusters.filter(({ labels }) => selects(selector, labels));
    return { location: name, clusters: selected.map((cluster) => cluster.name) };
  });
  return reach.map((own) => ({
    ...own,
    isShared: reach.some(
      (other) => other !== own && other.clusters.some((name) => own.clusters.includes(name)),
    ),
  }));
}
