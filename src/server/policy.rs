//! What a call may do, which decides when it is refused and whether it outlives its caller.

/// Every call of the provider names one, in `service.rs`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Policy {
    /// It only ends other calls, so it is never refused.
    Stop,
    /// It can come before the provider is configured.
    Plain,
    /// It needs the settings, and starts nothing.
    Plan,
    /// It starts work that changes nothing.
    Read,
    /// It starts a change, which must finish even if nobody waits for it.
    Mutation,
    /// It tends what a mutation opened, so it is served to the end and must finish.
    FollowUp,
}

impl Policy {
    pub fn needs_settings(self) -> bool {
        match self {
            Policy::Stop | Policy::Plain => false,
            Policy::Plan | Policy::Read | Policy::Mutation | Policy::FollowUp => true,
        }
    }

    /// Whether a server that is shutting down refuses it.
    pub fn starts_work(self) -> bool {
        match self {
            Policy::Stop | Policy::Plain | Policy::Plan | Policy::FollowUp => false,
            Policy::Read | Policy::Mutation => true,
        }
    }

    pub fn outlives_caller(self) -> bool {
        match self {
            Policy::Stop | Policy::Plain | Policy::Plan | Policy::Read => false,
            Policy::Mutation | Policy::FollowUp => true,
        }
    }

    /// Whether a sidecar that is full refuses it.
    pub fn adds_load(self) -> bool {
        match self {
            Policy::Stop | Policy::FollowUp => false,
            Policy::Plain | Policy::Plan | Policy::Read | Policy::Mutation => true,
        }
    }
}
