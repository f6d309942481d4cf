//! Each kernel's compiled forms: which to make, and where they come from.
//!
//! An object comes from memory, from the binary if this build of epicl made it, from the cache or from its back end,
//! in that order. Failing all those, any object of the binary that can run the launch serves.

use crate::binary::{self, Label, rank};
use crate::cache::Key;
use crate::gcc::args::{gcc_args, link_flags};
use crate::objects::{Backend, Object, RemoteCompiler, is_same, relevant, serves_every_size};
use crate::{Cancellation, CompileError, KernelError, Program, Urgency, builtin, files, lock, stages, threads};
use epicl_abi::{CodegenOptions, Footprint, launch};
use epicl_journal::{Activity, Timer};
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// How many local sizes a kernel is specialised for, before the general form serves the rest.
const MAX_SPECIALISATIONS: usize = 4;

/// Kernels are compiled on a guess only while a wrong guess costs little.
const MAX_GUESSED_PROGRAM_BYTES: usize = 1 << 20;
const MAX_GUESSED_C_BYTES: usize = 128 << 10;

impl Program {
    /// The options that the settings and the build's own give, with this local size.
    pub fn options(&self, local_size: Option<[u32; 3]>) -> CodegenOptions {
        let settings = epicl_config::settings();
        let width = settings.cpu_width.filter(|_| self.target().is_cpu());
        CodegenOptions {
            local_size,
            width,
            debug: self.contents.facts.debug,
            lines: self.target().is_cpu() && crate::sources::is_for_perf(),
            check: settings.check,
            ..Default::default()
        }
    }

    /// The form of a kernel that should run a launch. `uniform_size` is its local size, if that divides the range.
    pub fn variant(&self, kernel: usize, uniform_size: Option<[u32; 3]>) -> CodegenOptions {
        let variants = &self.objects.kernels[kernel];
        let is_costly = variants.gcc.has_costly_object() || variants.builtin.has_costly_object();
        let mut sizes = lock(&variants.sizes);
        let has_room = sizes.len() < MAX_SPECIALISATIONS && !is_costly && !self.contents.facts.debug;
        let granted = uniform_size.filter(|size| has_room && !sizes.contains(size));
        sizes.extend(granted);
        self.options(uniform_size.filter(|size| sizes.contains(size)))
    }

    /// Notes that the application has named a kernel. While it waits for another to compile, idle processors compile
    /// this one, if its code cannot depend on a local size that is still unknown.
    pub fn prefetch(&self, kernel: usize) {
        lock(&self.objects.expected).push_back(kernel);
    }

    /// Has another machine run gcc for this program.
    pub fn compile_elsewhere(&self, compiler: RemoteCompiler) {
        let _ = self.objects.remote_compiler.set(compiler);
    }

    /// gcc's code. The error also goes into the log.
    pub fn object(self: &Arc<Self>, kernel: usize, options: &CodegenOptions) -> Result<Arc<Object>, KernelError> {
        let object = self.compile(Backend::Gcc, kernel, options, &Cancellation::new());
        object.inspect_err(|error| self.add_to_log(&error.to_string()))
    }

    /// Runs the back end only if its object is nowhere to be found.
    pub fn compile(
        self: &Arc<Self>,
        backend: Backend,
        kernel: usize,
        options: &CodegenOptions,
        cancellation: &Arc<Cancellation>,
    ) -> Result<Arc<Object>, KernelError> {
        self.obtain(backend, kernel, options, cancellation)
            .inspect(|object| self.announce(kernel, &object.footprint.estimate))
    }

    fn obtain(
        self: &Arc<Self>,
        backend: Backend,
        kernel: usize,
        options: &CodegenOptions,
        cancellation: &Arc<Cancellation>,
    ) -> Result<Arc<Object>, KernelError> {
        let variants = &self.objects.kernels[kernel];
        let built = if backend == Backend::Gcc { &variants.gcc } else { &variants.builtin };
        if let Some(object) = built.find(options) {
            return Ok(object);
        }
        let _compiling = lock(&built.compiling);
        if let Some(object) = built.find(options) {
            return Ok(object);
        }
        let mut found = self.on_disk(backend, kernel, options);
        // Of the processes that share a cache, such as the ranks of an MPI job, one compiles and the others wait.
        // A remote compiler may share it too, and makes the claim itself.
        let cache =
            self.compiler.readable_cache().filter(|_| found.is_none() && self.objects.remote_compiler.get().is_none());
        let claim =
            cache.and_then(|cache| cache.claim(self.key(backend, kernel, options)?, || cancellation.is_requested()));
        if claim.is_some() {
            found = self.in_cache(backend, kernel, options);
        }
        let object = match (found, backend) {
            (Some(object), _) => Ok(object),
            (None, Backend::Builtin) => threads::isolated(|| self.compile_builtin(kernel, options)),
            (None, Backend::Gcc) => self
                .compile_with_gcc(kernel, options, cancellation)
                .or_else(|error| self.substitute(kernel, options, |_| !error.is_cancellation()).ok_or(error)),
        };
        let object = object.map_err(|cause| KernelError { kernel: self.kernels()[kernel].name.clone(), cause })?;
        lock(&built.objects).push((options.clone(), object.clone()));
        Ok(object)
    }

    /// Whether gcc's code is at hand, in memory, the binary or the cache.
    pub fn has_object(&self, kernel: usize, options: &CodegenOptions) -> bool {
        let built = &self.objects.kernels[kernel].gcc;
        let load = || {
            self.on_disk(Backend::Gcc, kernel, options)
                .map(|object| lock(&built.objects).push((options.clone(), object)))
        };
        built.find(options).is_some() || load().is_some()
    }

    /// An object that this build of epicl put into the binary, and that can run the launch though it was made for others.
    pub fn stored_object(&self, kernel: usize, options: &CodegenOptions) -> Option<Arc<Object>> {
        self.substitute(kernel, options, |label| label.builder == crate::IDENTITY)
    }

    pub(crate) fn built_objects(&self) -> Vec<(Label, Arc<Object>)> {
        let mut objects = Vec::new();
        for (kernel, variants) in self.objects.kernels.iter().enumerate() {
            for (_, object) in lock(&variants.gcc.objects).iter().filter(|(_, object)| object.is_current) {
                let (target, builder) = (self.target(), crate::IDENTITY.to_owned());
                let (options, footprint) = (object.options.clone(), object.footprint.clone());
                objects.push((
                    Label { kernel, target, builder, abi: launch::VERSION, options, footprint },
                    object.clone(),
                ));
            }
        }
        objects
    }

    /// Whether the binary brought any code that this processor can run.
    pub(crate) fn has_stored_code(&self) -> bool {
        self.stored.iter().any(|(label, _)| rank(label.target, self.target()).is_some())
    }

    fn on_disk(&self, backend: Backend, kernel: usize, options: &CodegenOptions) -> Option<Arc<Object>> {
        let stored = (backend == Backend::Gcc).then(|| self.in_binary(kernel, options)).flatten();
        stored.or_else(|| self.in_cache(backend, kernel, options))
    }

    fn in_binary(&self, kernel: usize, options: &CodegenOptions) -> Option<Arc<Object>> {
        let (label, elf) = self.stored.iter().find(|(label, _)| {
            (label.kernel, label.target, &*label.builder) == (kernel, self.target(), crate::IDENTITY)
                && is_same(&label.options, &label.footprint, options)
        })?;
        Some(Object::new(elf.clone(), label.footprint.clone(), label.options.clone(), true))
    }

    fn substitute(
        &self,
        kernel: usize,
        options: &CodegenOptions,
        accepts: impl Fn(&Label) -> bool,
    ) -> Option<Arc<Object>> {
        let serving = self.stored.iter().filter(|(label, _)| {
            let size = label.footprint.local_size;
            label.kernel == kernel
                && accepts(label)
                && label.options.check == options.check
                && [options.chip, Default::default()].contains(&label.options.chip)
                && (options.buffers_apart || !label.options.buffers_apart)
                && (label.options.known_words.is_empty() || label.options.known_words == options.known_words)
                && !(options.large_ids && label.footprint.needs_small_ids)
                && (size.is_none() || size == options.local_size)
        });
        let ranked = serving.filter_map(|stored| Some((rank(stored.0.target, self.target())?, stored)));
        let (_, (label, elf)) =
            ranked.max_by_key(|(rank, (label, _))| (*rank, label.footprint.local_size.is_some()))?;
        Some(Object::new(elf.clone(), label.footprint.clone(), label.options.clone(), false))
    }

    fn key(&self, backend: Backend, kernel: usize, options: &CodegenOptions) -> Option<Key> {
        let gcc = if backend == Backend::Gcc { Some(self.compiler.toolchain().ok()?.identity()) } else { None };
        let compiler = (self.target(), gcc);
        Some(Key::of(("object", compiler, self.contents.code.digest(), &self.kernels()[kernel].name, options)))
    }

    fn in_cache(&self, backend: Backend, kernel: usize, options: &CodegenOptions) -> Option<Arc<Object>> {
        let cache = self.compiler.readable_cache()?;
        // The key has only the options that turned out to matter.
        let drops: [fn(&mut CodegenOptions); 3] =
            [|form| form.local_size = None, |form| form.buffers_apart = false, |form| form.longest_chunk = None];
        let mut forms = vec![options.clone()];
        for drop_option in drops {
            for mut form in forms.clone() {
                drop_option(&mut form);
                forms.extend((!forms.contains(&form)).then_some(form));
            }
        }
        forms.into_iter().rev().find_map(|made| {
            let entry = cache.get(self.key(backend, kernel, &made)?)?;
            let [footprint, elf] = binary::split_sections(&entry)?[..] else { return None };
            let footprint = serde_json::from_slice(footprint).ok()?;
            is_same(&made, &footprint, options).then(|| Object::new(elf.to_vec(), footprint, made, true))
        })
    }

    fn compile_builtin(&self, kernel: usize, options: &CodegenOptions) -> Result<Arc<Object>, CompileError> {
        let _timer = Timer::start(Activity::Compile, || self.subject(kernel));
        // Its objects have no symbols, so the system's loader must not get them.
        let plain = CodegenOptions { debug: false, lines: false, ..options.clone() };
        let (elf, footprint) =
            builtin::compile(self.optimise(&self.kernels()[kernel].name, &plain)?, self.target(), &plain)?;
        Ok(self.put_in_cache(Backend::Builtin, kernel, &plain, footprint, elf))
    }

    fn compile_with_gcc(
        self: &Arc<Self>,
        kernel: usize,
        options: &CodegenOptions,
        cancellation: &Arc<Cancellation>,
    ) -> Result<Arc<Object>, CompileError> {
        let objects = &self.objects;
        if let Some((footprint, elf)) = objects.remote_compiler.get().and_then(|compile| compile(kernel, options)) {
            let options = relevant(options, &footprint);
            return Ok(Object::new(elf, footprint, options, false));
        }
        self.compiler.toolchain()?;
        objects.awaited.fetch_add(1, Ordering::Relaxed);
        let others = {
            let mut expected = lock(&objects.expected);
            expected.retain(|&other| other != kernel);
            expected.len()
        };
        if others > 0 && self.contents.code.bytes.len() <= MAX_GUESSED_PROGRAM_BYTES {
            for _ in objects.helpers.load(Ordering::Relaxed)..others.min(epicl_os::topology::processors() - 1) {
                let program = self.clone();
                Urgency::Needed.detach(move || program.help());
            }
        }
        let object = threads::isolated(|| {
            self.assemble(kernel, options, self.generate(kernel, options, cancellation.processors())?, cancellation)
        });
        objects.awaited.fetch_sub(1, Ordering::Relaxed);
        object
    }

    /// Starts no kernel once nobody waits, so that guesses take no processor from running kernels for long, nor while a
    /// launch's own kernel waits for a thread.
    fn help(&self) {
        self.objects.helpers.fetch_add(1, Ordering::Relaxed);
        while self.objects.awaited.load(Ordering::Relaxed) > 0 && !Urgency::Needed.has_waiting_jobs() {
            let Some(kernel) = lock(&self.objects.expected).pop_front() else { break };
            let built = &self.objects.kernels[kernel].gcc;
            let Ok(_compiling) = built.compiling.try_lock() else { continue };
            let options = self.variant(kernel, self.kernels()[kernel].required_local_size);
            let options = CodegenOptions { buffers_apart: true, ..options };
            if !lock(&built.objects).is_empty() {
                continue;
            }
            let guess = || {
                let emitted = self.generate(kernel, &options, 1)?;
                let is_final = options.local_size.is_some() || serves_every_size(&emitted.footprint);
                let is_cheap = emitted.c.len() <= MAX_GUESSED_C_BYTES;
                (is_final && is_cheap)
                    .then(|| self.assemble(kernel, &options, emitted, &Cancellation::new()))
                    .transpose()
            };
            let object = self.on_disk(Backend::Gcc, kernel, &options).or_else(|| threads::isolated(guess).ok()?);
            lock(&built.objects).extend(object.map(|object| (options, object)));
        }
        self.objects.helpers.fetch_sub(1, Ordering::Relaxed);
    }

    fn keep(&self, kernel: usize, options: &CodegenOptions, extension: &str, bytes: &[u8]) {
        let (name, program) = (files::file_stem(&self.kernels()[kernel].name), &self.contents.code.digest()[..8]);
        let size = options.local_size.map(|[x, y, z]| format!("-{x}x{y}x{z}")).unwrap_or_default();
        if let Err(warning) =
            files::keep(&format!("{program}-{name}-{}{size}.{extension}", self.target().name()), bytes)
        {
            self.add_to_log(&warning.to_string());
        }
    }

    fn generate(
        &self,
        kernel: usize,
        options: &CodegenOptions,
        processors: usize,
    ) -> Result<stages::Emitted, CompileError> {
        let (settings, _timer) = (epicl_config::settings(), Timer::start(Activity::Compile, || self.subject(kernel)));
        let module = self.optimise(&self.kernels()[kernel].name, options)?;
        if settings.keep_dir.is_some() {
            self.keep(kernel, options, "ir", module.to_string().as_bytes());
        }
        let emitted = stages::emit(module, self.target(), options, processors, &epicl_pipeline::Trace::new(None))?;
        if settings.explain {
            self.add_to_log(&emitted.explanation);
        }
        self.keep(kernel, options, "c", emitted.c.as_bytes());
        Ok(emitted)
    }

    fn assemble(
        &self,
        kernel: usize,
        options: &CodegenOptions,
        emitted: stages::Emitted,
        cancellation: &Arc<Cancellation>,
    ) -> Result<Arc<Object>, CompileError> {
        let _timer = Timer::start(Activity::Gcc, || self.subject(kernel));
        let args = gcc_args(&emitted.flags, self.target(), link_flags(self.target()));
        self.keep(kernel, options, "flags", (args.join(" ") + "\n").as_bytes());
        let mut elf = stages::object(self.compiler.toolchain()?, &emitted, self.target(), cancellation)?;
        if options.debug && self.target().is_cpu() {
            crate::dwarf::amend(&mut elf);
        }
        self.keep(kernel, options, "elf", &elf);
        Ok(self.put_in_cache(Backend::Gcc, kernel, options, emitted.footprint, elf))
    }

    fn put_in_cache(
        &self,
        backend: Backend,
        kernel: usize,
        options: &CodegenOptions,
        footprint: Footprint,
        elf: Vec<u8>,
    ) -> Arc<Object> {
        let options = relevant(options, &footprint);
        if let Some((cache, key)) = self.compiler.cache().zip(self.key(backend, kernel, &options)) {
            let mut entry = Vec::new();
            binary::join_sections(&mut entry, &[&binary::to_json(&footprint), &elf]);
            cache.put(key, &entry);
        }
        Object::new(elf, footprint, options, true)
    }
}
