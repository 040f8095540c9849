//! Warning that an answer lacks some cells, so that no partial answer looks complete.

use std::{collections::BTreeSet, sync::Mutex};

use stadion_model::name::Name;

/// The cells that the user has been warned of.
static WARNED: Mutex<BTreeSet<Name>> = Mutex::new(BTreeSet::new());

/// An empty list comes from a stream that is whole again.
pub(super) fn warn(cells: &[Name]) {
    let Ok(mut warned) = WARNED.lock() else { return };
    if cells.is_empty() {
        for cell in std::mem::take(&mut *warned) {
            eprintln!("The cell {cell} is back.");
        }
    }
    for cell in cells.iter().filter(|cell| warned.insert((*cell).clone())) {
        eprintln!(
            "Warning: the cell {cell} is unavailable. Its part is missing here, and it has not heard of any change."
        );
    }
}

pub(super) fn warned_of() -> Vec<Name> {
    WARNED.lock().map(|warned| warned.iter().cloned().collect()).unwrap_or_default()
}
