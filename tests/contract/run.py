"""Runs Schemathesis over the whole description. `openapi/sdks contract` starts this.

It sends valid and invalid requests to every operation, from a fixed seed, and fails if:

- an answer is a 5xx, or has a status, content type, header or body that the description forbids;
- a request that breaks its schema, or has no valid token, is accepted;
- one of the description's example bodies is refused;
- an operation never succeeds, unless it needs a live agent, a sidecar or a second cell.

As in Agones, `/gameserverallocation` may answer an invalid request with 500 and the code 422, and a
null field counts as left out. Run it on a new database, and drop that afterwards: see isolation.py.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import httpx
import schemathesis
from schemathesis import AuthContext, Case, HookContext, Response
from schemathesis.cli import schemathesis as cli
from schemathesis.core.failures import Failure

from aim import aim
from cases import Thinning, operation_id
from examples import refused_examples
from intended import is_intended
from isolation import require_isolation, require_nothing_acted
from reach import UNSENT, Reach
from stage import Stage

HERE = Path(__file__).parent
SPEC = HERE.parents[1] / "openapi/openapi.json"


def fuzz(stage: Stage, reach: Reach) -> bool:
    """Whether every answer passed every check."""

    @schemathesis.auth(retry_on=[])
    class Admin:
        def get(self, _case: Case[Any], _context: AuthContext) -> str:
            return stage.api.headers["Authorization"]

        def set(self, case: Case[Any], data: str, _context: AuthContext) -> None:
            case.headers["Authorization"] = data

    thinning = Thinning()

    @schemathesis.hook
    def filter_case(_context: HookContext, case: Case[Any]) -> bool:
        return thinning.keeps(case)

    @schemathesis.hook
    def before_call(_context: HookContext, case: Case[Any], kwargs: dict[str, Any]) -> None:
        aim(stage, case)

    @schemathesis.hook
    def after_call(_context: HookContext, case: Case[Any], response: Response) -> None:
        reach.statuses[operation_id(case)][response.status_code] += 1

    @schemathesis.hook
    def filter_failure(
        _context: HookContext, failure: Failure, case: Case[Any], response: Response
    ) -> bool:
        return not is_intended(failure, case, response)

    words = ["--config-file", str(HERE / "schemathesis.toml"), "run", str(SPEC)]
    try:
        cli([*words, "--url", str(stage.api.base_url), "--exclude-operation-id", UNSENT])
    except SystemExit as ending:
        return not ending.code
    return False


def main() -> None:
    spec = json.loads(SPEC.read_text())
    reach = Reach([one["operationId"] for path in spec["paths"].values() for one in path.values()])
    headers = {"Authorization": f"Bearer {os.environ['STADION_TOKEN']}"}
    with httpx.Client(base_url=os.environ["STADION_URL"], headers=headers, timeout=30) as api:
        require_isolation(api)
        stage = Stage(api)
        faults = list(refused_examples(stage, spec))
        if not fuzz(stage, reach):
            faults.append("Schemathesis found the failures above")
        require_nothing_acted(api)
    print(reach)
    sys.exit("\n".join(faults + reach.faults()) or 0)


if __name__ == "__main__":
    main()
