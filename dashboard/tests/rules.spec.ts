/** The rules that need no browser. */
import { expect, test } from "@playwright/test";
import type { Revision, Usage } from "../src/api/objects";
import { summaryOf } from "../src/audit/summary";
import { differences, undoTarget } from "../src/fleet/revisions";
import { type Answer, FROZEN, isDue } from "../src/live/pace";
import { concernsOf } from "../src/overview/concerns";
import { formatLink, parseLink } from "../src/routing/links";

test("each undo goes further back, and never to what was undone", () => {
  const target = (...newestFirst: [number, Revision["cause"]][]) =>
    undoTarget(newestFirst.map(([number, cause]) => ({ number, cause }) as Revision))?.number;
  expect(target([1, "Applied"])).toBeUndefined();
  expect(target([3, "Applied"], [2, "Applied"], [1, "Applied"])).toBe(2);
  expect(target([1, "Undone"], [2, "Applied"], [1, "Applied"])).toBeUndefined();
  expect(target([2, "Undone"], [3, "Applied"], [2, "Applied"], [1, "Applied"])).toBe(1);
  expect(target([2, "RolledBack"], [3, "Applied"], [2, "Applied"], [1, "Applied"])).toBe(1);
});

test("a difference follows named items when they move", () => {
  const [from, to] = [
    {
      env: [
        { name: "A", value: "1" },
        { name: "B", value: "2" },
      ],
      args: ["x"],
    },
    { env: [{ name: "B", value: "3" }], args: ["x", "y"] },
  ];
  expect(differences(from, to)).toEqual([
    { path: "env[A]", from: { name: "A", value: "1" }, to: null },
    { path: "env[B].value", from: "2", to: "3" },
    { path: "args[1]", from: null, to: "y" },
  ]);
});

test("an answer is asked for again soon after an event, but later if it was slow", () => {
  const answer: Answer = { ageMs: 1000, tookMs: 10, isOutdated: true, outcome: "success" };
  expect(isDue(answer)).toBe(true);
  expect(isDue({ ...answer, ageMs: 900 })).toBe(false);
  expect(isDue({ ...answer, tookMs: 2000, ageMs: 5000 })).toBe(false);
  expect(isDue({ ...answer, isOutdated: false, ageMs: 14_000 })).toBe(false);
  expect(isDue({ ...answer, isOutdated: false, ageMs: 15_000 })).toBe(true);
  expect(isDue({ ...answer, ageMs: 1e9 }, FROZEN)).toBe(false);
});

test("a link holds any text, and a broken one is only a page that does not exist", () => {
  const route = { path: ["matches", "default", "a/b?c#d %"], filters: { q: "x=y&z in (1)" } };
  expect(parseLink(formatLink(route))).toEqual(route);
  expect(parseLink("#/fleets/%E0%A4").path).toHaveLength(1);
});

test("an event's summary has only what the event says", () => {
  const of = (data: Record<string, unknown>) => summaryOf({ data });
  expect(of({})).toBe("");
  expect(of({ from: 0, to: 3, location: "default" })).toBe("0 → 3");
  expect(of({ from: 3, to: 0, location: "eu", reason: "idle" })).toBe("3 → 0 in eu · idle");
  expect(of({ to: "us", seconds: 30 })).toBe("to us · seconds 30");
  expect(of({ matchId: "m1", metadata: {} })).toBe("match m1");
  expect(of({ revision: { number: 2 } })).toBe("revision 2");
  expect(of({ lists: { players: { add: ["ada"] } } })).toBe("lists.players.add ada");
  expect(of({ limited: false, problem: null, policy: "Buffer" })).toBe(
    "limited false · policy Buffer",
  );
});

test("a concern names its fleet's namespace if there are several", () => {
  const subjects = (...namespaces: string[]) => {
    const series = namespaces.map((namespace) => ({
      namespace,
      fleet: "arena",
      points: [{ crashes: 1, refusals: 0 }],
    }));
    const observed = { fleets: [], autoscalers: [], clusters: [], recent: { series } as Usage };
    return concernsOf(observed).map(({ subject }) => subject);
  };
  expect(subjects("live")).toEqual(["arena"]);
  expect(subjects("live", "staging")).toEqual(["live/arena", "staging/arena"]);
});
