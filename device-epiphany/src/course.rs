//! Decides how a launch runs once its arguments are known: in which form of the kernel, on which cores, and what is
//! staged. Each other form has to be compiled, so it is asked for only where it should save much.

use crate::dram::PRINTF_BYTES;
use crate::error::Error;
use crate::launch::PlannedLaunch;
use crate::placement::{Placement, relocatable};
use crate::staging::{Buffer, Choice, Script, Service, Setting, Shape};
use epicl_abi::launch::ALIGNMENT;
use epicl_abi::{ChipForm, CodegenOptions, NdRange};
use epicl_compiler_driver::Object;
use epicl_lower_epiphany::staging::{Direction, Traffic};
use epicl_lower_epiphany::{Arguments, protocol as p};
use std::sync::Arc;

/// In cycles.
const LEAST_GAIN: f64 = 50_000.0;
/// COPRTHR put each work-item of a group up to this size on a core of its own.
const SDK_GROUP_SIZE: u32 = 16;
/// What the code for strips adds, until it is there to be measured.
const STRIP_CODE_BYTES: i64 = 1024;
/// A doubleword and its tag.
const LINE_BYTES: u32 = 12;
const FEWEST_LINES: u32 = 128;

pub struct Course {
    pub placement: Placement,
    /// Those of a launch without a script. A script's batches have their own.
    pub parameters: Vec<u32>,
    pub script: Option<Script>,
    pub choice: Option<Choice>,
}

/// What an earlier launch with much the same arguments came to, which saves the search.
#[derive(Clone)]
pub struct Precedent {
    /// The long strides, whether buffers overlap, and the order of magnitude of the work.
    key: (Vec<u32>, bool, Vec<usize>, i32),
    form: Form,
    shape: Option<Shape>,
}

/// A compiled form, and the range that its code sees.
#[derive(Clone)]
struct Form {
    object: Arc<Object>,
    options: CodegenOptions,
    range: NdRange,
}

pub struct Pilot<'a> {
    pub launch: &'a PlannedLaunch,
    pub arguments: &'a [u8],
    pub buffers: &'a [Buffer],
}

/// As many slices of a work-group as there are cores for. The last dimension is cut first, which keeps rows whole.
fn slices(local_size: [u32; 3], mut cores: u32) -> [u32; 3] {
    let mut slices = [1; 3];
    for d in (0..3).rev() {
        slices[d] = (1..=cores.max(1)).rfind(|&count| local_size[d].is_multiple_of(count)).unwrap_or(1);
        cores /= slices[d];
    }
    slices
}

impl Pilot<'_> {
    fn traffic<'f>(&self, form: &'f Form) -> Option<&'f Traffic> {
        relocatable(&form.object).ok()?.summary.traffic.as_ref()
    }

    fn written(&self) -> Arguments {
        relocatable(&self.launch.plain.object).map_or(Arguments::ALL, |code| code.summary.written)
    }

    /// Buffers that are only read may overlap as they like.
    fn are_apart(&self) -> bool {
        let all = || self.buffers.iter().enumerate().filter(|(_, buffer)| !buffer.extent.is_empty());
        let is_alone =
            |(index, buffer): (usize, &Buffer)| all().all(|(other, it)| other == index || it.extent != buffer.extent);
        self.launch.options.buffers_apart || all().filter(|&(index, _)| self.written().contains(index)).all(is_alone)
    }

    fn setting<'s>(&'s self, form: &'s Form) -> Option<Setting<'s>> {
        let (traffic, footprint) = (self.traffic(form)?, &form.object.footprint);
        let takes_any_size = footprint.free_grouping || traffic.has_strips && footprint.local_size.is_none();
        Some(Setting {
            traffic,
            range: &form.range,
            is_free: traffic.is_free && takes_any_size && self.launch.site().info.required_local_size.is_none(),
            is_spread: form.options.chip.slices.is_some(),
            arguments: self.arguments,
            buffers: self.buffers,
            are_apart: self.are_apart(),
            cores: self.launch.connection.geometry.cores(),
        })
    }

    /// `None` if it cannot be had, as where a binary's code runs without a compiler.
    fn compile(&self, options: CodegenOptions, range: NdRange) -> Option<Form> {
        let object = self.launch.program.object(self.launch.index, &options).ok()?;
        (object.options.chip == options.chip).then_some(Form { object, options, range })
    }

    fn with_chip(&self, form: &Form, chip: ChipForm) -> Option<Form> {
        let is_free = self.setting(form)?.is_free;
        let local_size = form.options.local_size.filter(|_| !is_free);
        self.compile(CodegenOptions { chip, local_size, ..form.options.clone() }, form.range)
    }

    fn spread(&self, form: &Form) -> Option<Form> {
        let (summary, range) = (&relocatable(&form.object).ok()?.summary, form.range);
        let (cores, groups) = (self.launch.connection.geometry.cores(), self.launch.plain.groups);
        let slices = match summary.uses_sdk {
            true => {
                Some(range.local_size).filter(|size| groups == 1 && size.iter().product::<u32>() <= SDK_GROUP_SIZE)?
            }
            false => slices(range.local_size, cores / groups),
        };
        let count = slices.iter().product();
        // The checks keep what they know of a work-group in its core.
        let can_spread = summary.can_spread && !form.options.check;
        if count == 1 || !can_spread || form.object.footprint.free_grouping || !range.is_uniform() {
            return None;
        }
        if !summary.uses_sdk && self.setting(form)?.estimator().gain_of_spreading(count) < LEAST_GAIN {
            return None;
        }
        let local_size = [0, 1, 2].map(|d| range.local_size[d] / slices[d]);
        let chip = ChipForm { slices: Some(slices), ..ChipForm::default() };
        let options = CodegenOptions { chip, local_size: Some(local_size), ..form.options.clone() };
        let spread = self.compile(options, NdRange { local_size, ..range })?;
        let placement = self.launch.site().place(spread.object.clone(), spread.range, 0).ok()?;
        (placement.cores == placement.groups).then_some(spread)
    }

    /// The local size with which the entry runs a tile of so many work-items.
    fn local_size(&self, form: &Form, setting: &Setting, items: [u64; 3]) -> [u32; 3] {
        let is_one_group = setting.is_free || form.object.footprint.free_grouping && !setting.is_spread;
        if is_one_group { items.map(|count| count as u32) } else { form.range.local_size }
    }

    /// With `expects_strips`, as if the code had them.
    fn choose(&self, form: &Form, expects_strips: bool, only: Option<Shape>) -> Option<Choice> {
        let setting = self.setting(form).filter(|setting| !setting.traffic.streams.is_empty())?;
        let cache = if form.options.chip.cached == 0 { 0 } else { FEWEST_LINES * LINE_BYTES };
        let spare = i64::from(self.launch.site().layout(&form.object, 0, 0).ok()?.spare) - i64::from(cache + ALIGNMENT);
        let room = |items| {
            let size = self.local_size(form, &setting, items);
            let kept =
                size.iter().map(|&count| i64::from(count)).product::<i64>() * i64::from(setting.traffic.kept_bytes);
            let scratch = form.object.footprint.scratch_bytes(size).next_multiple_of(ALIGNMENT.into());
            spare - scratch.min(u32::MAX.into()) as i64 - if expects_strips { kept + STRIP_CODE_BYTES } else { 0 }
        };
        Some(setting.estimator().choose(&room, expects_strips || setting.traffic.has_strips, only))
    }

    fn with_strips(&self, form: &Form, choice: &Choice) -> Option<(Form, Choice)> {
        let saves = |other: &Choice| other.cycles < (0.8 * choice.cycles).min(choice.cycles - LEAST_GAIN);
        self.traffic(form)?.strip_loop.filter(|_| choice.cycles > LEAST_GAIN)?;
        self.choose(form, true, None).filter(saves)?.shape?.strip?;
        let form = self.with_chip(form, ChipForm { strips: true, ..form.options.chip })?;
        self.choose(&form, false, None).filter(|other| other.cycles < choice.cycles).map(|choice| (form, choice))
    }

    fn with_cache(&self, form: &Form, choice: &Choice) -> Option<(Form, Choice)> {
        let setting = self.setting(form)?;
        let estimator = setting.estimator();
        let streams = setting.traffic.streams.iter().zip(&choice.services).filter(|(stream, service)| {
            (stream.direction == Direction::Load && !matches!(service, Service::Staged { .. }))
                && !setting.may_overlap(stream.argument, self.written())
                && estimator.waiting(stream) > LEAST_GAIN.max(choice.cycles / 8.0)
        });
        let cached = streams.map(|(stream, _)| Arguments::only(stream.argument)).reduce(|a, b| a | b)?.0;
        let form = self.with_chip(form, ChipForm { cached, ..form.options.chip })?;
        let spare = self.launch.site().place(form.object.clone(), self.plain_cut(&form), 0).ok()?.layout.spare;
        self.choose(&form, false, None)
            .filter(|_| spare >= FEWEST_LINES * LINE_BYTES + ALIGNMENT)
            .map(|choice| (form, choice))
    }

    fn plain_cut(&self, form: &Form) -> NdRange {
        let is_regrouped = form.object.footprint.free_grouping && form.options.chip.slices.is_none();
        if is_regrouped && self.launch.plain.object.footprint.free_grouping {
            self.launch.plain.cut
        } else {
            form.range
        }
    }

    fn search(&self, mut form: Form) -> (Form, Option<Choice>) {
        form = self.spread(&form).unwrap_or(form);
        let Some(choice) = self.choose(&form, false, None) else { return (form, None) };
        let (form, choice) = self.with_strips(&form, &choice).unwrap_or((form, choice));
        let (form, choice) = self.with_cache(&form, &choice).unwrap_or((form, choice));
        (form, Some(choice))
    }

    pub fn set_course(&self, precedent: &mut Option<Precedent>) -> Result<Course, Error> {
        let PlannedLaunch { plain, options, range, .. } = self.launch;
        let mut form = Form { object: plain.object.clone(), options: options.clone(), range: *range };
        if plain.object.footprint.minds_overlap && !options.buffers_apart && self.are_apart() {
            form = self.compile(CodegenOptions { buffers_apart: true, ..options.clone() }, *range).unwrap_or(form);
        }
        let key = self.setting(&form).map_or_else(Default::default, |setting| {
            let (parameters, streams) = (setting.plain_parameters(), &setting.traffic.streams);
            let strides =
                streams.iter().flat_map(|it| &it.strides).map(|&(_, parameter)| parameters[parameter as usize]);
            let sizes = self.buffers.iter().map(|buffer| buffer.extent.len()).collect();
            (strides.collect(), setting.are_apart, sizes, (2.0 * setting.estimator().plain().cycles.log2()) as i32)
        });
        // Which of several overlapping buffers may be cached depends on more than the key.
        let (form, choice) =
            match precedent.take().filter(|old| old.key == key && (key.1 || old.form.options.chip.cached == 0)) {
                Some(Precedent { form, shape, .. }) => {
                    let choice = shape.and_then(|shape| self.choose(&form, false, Some(shape)));
                    (form, choice)
                }
                None => self.search(form),
            };
        *precedent =
            Some(Precedent { key, form: form.clone(), shape: choice.as_ref().and_then(|choice| choice.shape) });
        match choice.as_ref().and_then(|choice| self.staged(&form, choice)) {
            Some(course) => Ok(course),
            None => self.unstaged(&form, choice.filter(|choice| choice.shape.is_none())),
        }
    }

    /// Gives what is left of SRAM to the cache, if there is one. Its parameters come with the placement.
    fn place(&self, form: &Form, cut: NdRange, boxes: u32) -> Result<(Placement, impl Fn(&mut [u32]) + use<>), Error> {
        let site = self.launch.site();
        let mut placement = site.place(form.object.clone(), cut, boxes)?;
        let lines = (placement.layout.spare.saturating_sub(ALIGNMENT) / LINE_BYTES).max(1);
        let lines = if form.options.chip.cached == 0 { 0 } else { 1 << lines.ilog2() };
        if lines > 0 {
            placement = site.place(form.object.clone(), cut, boxes + lines * LINE_BYTES)?;
        }
        let cache = placement.layout.staging + boxes;
        Ok((placement, move |parameters: &mut [u32]| {
            parameters[p::CACHE_PARAMETER as usize] = cache;
            parameters[p::CACHE_LINES_PARAMETER as usize] = lines;
        }))
    }

    fn unstaged(&self, form: &Form, choice: Option<Choice>) -> Result<Course, Error> {
        let (placement, add_cache) = self.place(form, self.plain_cut(form), 0)?;
        let setting = self.setting(form).filter(|setting| !setting.traffic.streams.is_empty());
        let mut parameters = setting.map(|setting| setting.plain_parameters());
        parameters.iter_mut().for_each(|parameters| add_cache(parameters));
        Ok(Course { placement, parameters: parameters.unwrap_or_default(), script: None, choice })
    }

    fn staged(&self, form: &Form, choice: &Choice) -> Option<Course> {
        let setting = self.setting(form)?;
        let cut =
            NdRange { local_size: self.local_size(form, &setting, choice.shape?.tiling.items(&setting)), ..form.range };
        let (placement, add_cache) = self.place(form, cut, choice.sram_bytes(&setting)).ok()?;
        // No staged kernel prints, so the script takes the place of that buffer.
        let dram = self.launch.connection.map.printf..self.launch.connection.map.printf + PRINTF_BYTES;
        let mut script = Script::write(&setting, choice, &cut, placement.layout.staging, dram)?;
        script.batches.iter_mut().for_each(|batch| add_cache(&mut batch.parameters));
        let has_cores = script.batches.iter().all(|batch| batch.cores <= placement.cores);
        has_cores.then(|| Course {
            placement,
            parameters: Vec::new(),
            script: Some(script),
            choice: Some(choice.clone()),
        })
    }
}
