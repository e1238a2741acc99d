//! The plugins that Turnwise replaces. One that is still enabled is a rival, and keeps its routes and tools.

use turnwise_machine::wire;

wire! {
    /// By package name.
    #[derive(Copy, Eq)]
    pub enum Rival {
        #[serde(rename = "dsh-flow-queue")]
        FlowQueue,
        #[serde(rename = "dsh-pipeline")]
        Pipeline,
        #[serde(rename = "dsh-three-level-agent")]
        ThreeLevelAgent,
        #[serde(rename = "dsh-model-interruption-notifier")]
        InterruptionNotifier,
        #[serde(rename = "dsh-plugin-question-attachments")]
        QuestionAttachments,
    }
}

impl Rival {
    pub const ALL: [Self; 5] =
        [Self::FlowQueue, Self::Pipeline, Self::ThreeLevelAgent, Self::InterruptionNotifier, Self::QuestionAttachments];

    /// The id of the row that holds its settings in a DSH profile.
    pub fn row(self) -> Option<&'static str> {
        match self {
            Self::FlowQueue => Some("flow-queue"),
            Self::Pipeline => Some("pipeline"),
            Self::ThreeLevelAgent => Some("three-level-agent"),
            Self::InterruptionNotifier => Some("model-interruption-notifier"),
            Self::QuestionAttachments => None,
        }
    }
}
