import { useQuery } from "@tanstack/preact-query";
import { cellsQuery } from "../api/present";
import { duration, number, sentence } from "../format";
import { Badge } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Loaded } from "../ui/Loaded";
import { Table } from "../ui/Table";

const lagOf = (seconds: number) => (seconds < 10 ? `${number(seconds)}s` : duration(seconds));

export function CellsCard() {
  const query = useQuery(cellsQuery);
  const cells = query.data ?? [];
  if (cells.length < 2) return null;
  const own = cells.find(({ local }) => local)?.name;
  return (
    <Card title="Cells" aside={<span class="muted">as seen from {own}</span>}>
      <Loaded query={query}>
        {() => (
          <Table
            label="Cells"
            rows={cells}
            keyOf={({ name }) => name}
            columns={[
              {
                title: "Cell",
                cell: ({ name, primary }) => (
                  <>
                    <strong>{name}</strong> {primary && <span class="muted">primary</span>}
                  </>
                ),
              },
              {
                title: "State",
                cell: ({ state }) => (
                  <Badge tone={state === "Ready" ? "good" : "bad"}>{state}</Badge>
                ),
              },
              { title: "Lag", cell: ({ local, lagSeconds }) => (local ? null : lagOf(lagSeconds)) },
              {
                title: "Clusters",
                isProse: true,
                isExtra: true,
                cell: ({ clusters }) => clusters.join(", ") || null,
              },
            ]}
            detail={({ problems }) =>
              problems.length > 0 &&
              problems.map((problem) => (
                <p key={problem} class="failed">
                  {sentence(problem)}
                </p>
              ))
            }
          />
        )}
      </Loaded>
    </Card>
  );
}
