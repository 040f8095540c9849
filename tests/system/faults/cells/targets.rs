//! The faults of two cells, and of the link between them.

use std::time::Duration;

use rand::RngExt;

use crate::{
    faults::{FaultTarget, SeededRng, central, database, meanwhile},
    support::proxy::{NetworkFault, Proxy},
};

#[derive(Clone, Copy, Debug)]
pub enum Side {
    Primary,
    Other,
}

const SIDES: [Side; 2] = [Side::Primary, Side::Other];

/// The faults of one cell's part that matter to the other cell.
pub trait CellPart: FaultTarget {
    fn faults_between_cells() -> Vec<Self::Fault>;
}

impl CellPart for database::Database {
    fn faults_between_cells() -> Vec<Self::Fault> {
        use database::Fault::*;
        vec![CrashPostgres, PartitionPostgres, CutAfterCommit]
    }
}

impl CellPart for central::Central {
    fn faults_between_cells() -> Vec<Self::Fault> {
        use central::{Fault::*, Role::Gateway};
        vec![Kill(Gateway), Freeze(Gateway)]
    }
}

pub struct InEitherCell<'a, Part>(pub [&'a mut Part; 2]);

impl<Part: CellPart> FaultTarget for InEitherCell<'_, Part> {
    type Fault = (Side, Part::Fault);

    fn faults() -> Vec<Self::Fault> {
        Part::faults_between_cells()
            .into_iter()
            .flat_map(|fault| SIDES.map(|side| (side, fault)))
            .collect()
    }

    async fn suffer(
        &mut self,
        (side, fault): Self::Fault,
        length: Duration,
        rng: &mut SeededRng,
    ) -> bool {
        self.0[side as usize].suffer(fault, length, rng).await
    }
}

#[derive(Clone, Copy, Debug)]
pub enum LinkFault {
    /// This cell can still send requests, but gets none.
    OneWayPartition(Side),
    TwoWayPartition,
    /// This cell's answers to forwarded allocations are lost.
    LoseAnswers(Side),
}

/// The proxy in front of each cell.
pub struct Link<'a>(pub [&'a Proxy; 2]);

impl FaultTarget for Link<'_> {
    type Fault = LinkFault;

    fn faults() -> Vec<LinkFault> {
        let one_sided =
            SIDES.map(|side| [LinkFault::OneWayPartition(side), LinkFault::LoseAnswers(side)]);
        [&one_sided.concat()[..], &[LinkFault::TwoWayPartition]].concat()
    }

    async fn suffer(&mut self, fault: LinkFault, length: Duration, rng: &mut SeededRng) -> bool {
        let partition = if rng.random() { NetworkFault::Silent } else { NetworkFault::Cut };
        let (proxies, effect) = match fault {
            LinkFault::OneWayPartition(side) => (vec![self.0[side as usize]], partition),
            LinkFault::TwoWayPartition => (self.0.to_vec(), partition),
            LinkFault::LoseAnswers(side) => {
                (vec![self.0[side as usize]], NetworkFault::LoseAnswerTo(b"/v1/peer/allocations"))
            }
        };
        let lost_before = proxies[0].answers_lost();
        let set = |on| {
            proxies
                .iter()
                .for_each(|proxy| proxy.set(if on { effect } else { NetworkFault::Clear }))
        };
        meanwhile(length, set).await
            && (effect == partition || proxies[0].answers_lost() > lost_before)
    }
}
