//! Loads a set of imports in an instance that knows nothing else of the step, and takes an image of
//! it.

use std::sync::Arc;

use stepwell_runner::{Confinement, Job, Script};

use crate::sandbox::calls::{Premises, Step};
use crate::sandbox::capabilities::{self, Import, Imports, Loader};
use crate::sandbox::engine::machine_code::MachineCode;
use crate::sandbox::instance::{Allocator, Instance, Task};
use crate::source::files;

/// The largest instance that an image is taken of.
const MAX_MEMORY: usize = 64 << 20;
const ALL_MOVES: u32 = i32::MAX as u32;
/// What the guest gives if it has made all the moves that it may.
const DONE: i32 = 1;

pub(super) struct Recording {
    pub(super) premises: Premises,
    /// As WebAssembly.
    pub(super) image: Vec<u8>,
}

/// What a recording is made for.
pub(super) struct Subject<'a> {
    pub(super) step: &'a Step,
    pub(super) imports: &'a [Import],
    /// Those of the step's variables that the imports are known to look at.
    pub(super) variables: Vec<(String, String)>,
}

impl Subject<'_> {
    /// Loading each import is one move, and evaluating each is another. If one of them does what
    /// cannot be done once for many steps, a second attempt stops just before it.
    pub(super) async fn record(&self, allocator: &Allocator) -> Option<Recording> {
        match self.attempt(allocator, ALL_MOVES).await {
            Err(good_moves @ 1..) => self.attempt(allocator, good_moves).await.ok(),
            first => first.ok(),
        }
    }

    /// The error is how many moves another attempt could make.
    async fn attempt(&self, allocator: &Allocator, most_moves: u32) -> Result<Recording, u32> {
        let (step, journal) = self.step.for_recording(self.bare_job());
        let _running = step.until_dropped();
        step.state::<Imports>().0.get_or_init(|| self.imports.to_vec());
        if let Some(compiler) = self.step.state::<Loader>().compiler.get() {
            step.state::<Loader>().compiler.get_or_init(|| Arc::clone(compiler));
        }
        let instance = Instance::new(allocator, &step, capabilities::for_scripts()).await;
        let mut instance = instance.map_err(|_| 0_u32)?;
        let witness = journal.clone();
        let preloading = instance.run(Task::Preload, most_moves);
        if !matches!(
            files::watched(Box::new(move |path| witness.note_file(path)), preloading).await,
            Ok(DONE)
        ) {
            return Err(journal.moves());
        }
        let premises = journal.close().ok_or(0_u32)?;
        Ok(Recording { premises, image: instance.image(MAX_MEMORY).ok_or(0_u32)? })
    }

    /// All that [`Self::key`] is not made from is left out, or is at its default.
    fn bare_job(&self) -> Job {
        let job = &self.step.job;
        let Confinement { import_roots, protected, sees_machine, .. } = &job.confinement;
        Job {
            script: match &job.script {
                Script::File(path) => Script::File(path.clone()),
                Script::Inline(_, language) => Script::Inline("".into(), *language),
            },
            project: job.project.clone(),
            env: self.variables.clone(),
            memory: job.memory,
            max_output_bytes: job.max_output_bytes,
            confinement: Confinement {
                import_roots: import_roots.clone(),
                protected: protected.clone(),
                sees_machine: *sees_machine,
                ..Confinement::default()
            },
            host_functions: job.host_functions.clone(),
            tool_servers: job.tool_servers.clone(),
            ..crate::trial::empty_job()
        }
    }

    /// `begun` is what the guest is told as it begins: where its script is, and which globals it
    /// has.
    pub(super) fn key(&self, code: &MachineCode, begun: &[u8]) -> blake3::Hash {
        let job = &self.step.job;
        let language =
            if let Script::Inline(_, language) = job.script { Some(language) } else { None };
        let Confinement { import_roots, protected, sees_machine, .. } = &job.confinement;
        let place = (language, &job.project, import_roots, protected, sees_machine);
        let all = (
            (&code.source_digest, code.settings_digest),
            env!("CARGO_PKG_VERSION"),
            place,
            blake3::hash(begun),
            self.imports,
            &self.variables,
        );
        blake3::hash(format!("{all:?}").as_bytes())
    }
}
