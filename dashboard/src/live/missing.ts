/** The cells that the screen lacks, so that a partial answer never looks complete. */
import { missingFrom } from "../api/client";
import { createStore } from "../store";
import { cache, noteChange } from "./cache";
import { FROZEN } from "./pace";

export const missingCells = createStore<string[]>([]);

let missingFromStream: string[] = [];

/** A cell that is back stays listed until every answer that lacks it has been replaced. */
function update() {
  const shown = cache.getQueryCache().findAll({ type: "active" });
  const before = missingCells.get();
  // A query with no answer yet may be showing the one before it.
  const cells = shown.flatMap(
    (query) => missingFrom.get(query) ?? (query.state.status === "pending" ? before : []),
  );
  const all = [...new Set([...missingFromStream, ...cells])].sort();
  if (all.join() !== before.join()) missingCells.set(all);
}

cache.getQueryCache().subscribe(update);

/** A cell that goes or returns changes most answers, so they do not wait for their turn. */
export function noteMissingFromStream(cells: string[]) {
  if (cells.join() === missingFromStream.join()) return;
  missingFromStream = cells;
  update();
  noteChange();
  void cache.refetchQueries(
    { type: "active", predicate: ({ meta }) => meta !== FROZEN },
    { cancelRefetch: false },
  );
}

export function forgetStream() {
  missingFromStream = [];
  update();
}
