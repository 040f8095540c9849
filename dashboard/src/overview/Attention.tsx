import { useQuery } from "@tanstack/preact-query";
import { usageQuery } from "../api/history";
import { autoscalersQuery, clustersQuery, fleetsQuery, statusQuery } from "../api/present";
import { sentence } from "../format";
import { connection } from "../live/connection";
import { missingCells } from "../live/missing";
import { useFilters } from "../routing/address";
import { useMay } from "../session/identity";
import { Badge } from "../ui/Badge";
import { Card } from "../ui/Card";
import { useCells } from "../ui/cells";
import { Notice } from "../ui/Notice";
import { useShortList } from "../ui/shortList";
import { concernsOf, RECENT_MINUTES } from "./concerns";

export function Attention({ namespaces }: { namespaces: string[] }) {
  const [{ namespace }, enabled] = [useFilters(), useMay("audit")];
  const fleets = useQuery(fleetsQuery(namespaces));
  const autoscalers = useQuery(autoscalersQuery(namespaces));
  const clusters = useQuery({ ...clustersQuery, enabled });
  const recent = useQuery({
    ...usageQuery({ namespace, since: `${RECENT_MINUTES}m`, stepSeconds: 60, by: "fleet" }),
    enabled,
  });
  const status = useQuery({ ...statusQuery, enabled });
  const concerns = concernsOf({
    fleets: fleets.data ?? [],
    autoscalers: autoscalers.data ?? [],
    clusters: clusters.data ?? [],
    cells: useCells(),
    recent: recent.data,
    projectorLagSeconds: status.data?.projectorLagSeconds,
  });
  const { shown, toggle } = useShortList(concerns, 5);
  const isLost = connection.useValue().state === "lost";
  const isPartial = missingCells.useValue().length > 0;

  if (concerns.length === 0) {
    // All is well only if everything has answered.
    const sources = [fleets, autoscalers, ...(enabled ? [clusters, recent, status] : [])];
    if (isLost || isPartial || sources.some(({ isError }) => isError))
      return <Notice tone="neutral">It is not known whether anything needs attention.</Notice>;
    if (sources.some(({ isPending }) => isPending))
      return <Notice tone="neutral">Looking for anything that needs attention…</Notice>;
    return <Notice tone="good">Nothing needs attention.</Notice>;
  }
  return (
    <Card title="Needs attention" aside={toggle}>
      <ul class="concerns">
        {shown.map(({ tone, title, subject, link, text }) => (
          <li key={link + title + text}>
            <span>
              <Badge tone={tone}>{title}</Badge>
            </span>
            <a href={link}>{subject}</a>
            <span>{sentence(text)}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
