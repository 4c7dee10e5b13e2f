//! Passes that reshape the control-flow graph.

pub(crate) mod block_layout;
pub(crate) mod jump_threading;
pub(crate) mod restructure;
pub(crate) mod short_circuit;
pub(crate) mod simplify_cfg;
pub(crate) mod tail_duplication;
