//! What must hold after each operation of the rematerializer.

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Invariant {
    #[error("a refused request changes nothing")]
    Refusal,
    #[error("the function verifies")]
    Verifies,
    #[error("updated live intervals equal recomputed ones")]
    Intervals,
    #[error("updated live intervals are connected")]
    Connected,
    #[error("behaviour is unchanged")]
    Behaviour,
    #[error("rollback restores the function")]
    Rollback,
    #[error("each dependency is defined before its user")]
    Order,
    #[error("user lists match the function")]
    Users,
    #[error("origins match the model")]
    Origins,
    #[error("region bounds match the model")]
    Regions,
    #[error("listeners hear of every copy and deletion")]
    Events,
}

impl Invariant {
    /// It goes into the ids of stored buckets.
    pub fn key(self) -> &'static str {
        match self {
            Invariant::Refusal => "refusal",
            Invariant::Verifies => "verifies",
            Invariant::Intervals => "intervals",
            Invariant::Connected => "connected",
            Invariant::Behaviour => "behaviour",
            Invariant::Rollback => "rollback",
            Invariant::Order => "order",
            Invariant::Users => "users",
            Invariant::Origins => "origins",
            Invariant::Regions => "regions",
            Invariant::Events => "events",
        }
    }
}
