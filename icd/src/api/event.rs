//! Events.

use std::ptr::null_mut;

use epicl_runtime::{Context, Event, Stage, ensure};
use opencl_sys::{
    CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_EVENT_COMMAND_QUEUE, CL_EVENT_COMMAND_TYPE, CL_EVENT_CONTEXT,
    CL_EVENT_REFERENCE_COUNT, CL_INVALID_VALUE, CL_PROFILING_COMMAND_COMPLETE, CL_PROFILING_COMMAND_END,
    CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_SUBMIT, CL_RUNNING, CL_SUBMITTED,
    cl_command_type, cl_event, cl_event_info, cl_int, cl_profiling_info, cl_uint, cl_ulong,
};

use crate::answer::{one, unknown};
use crate::arguments::{UserData, nonempty, required};
use crate::handle::{Handle, Object};

returning_pointer!(
    fn clCreateUserEvent(context: Handle<Context>) {
        Ok(Event::user(context.share()?).publish())
    }
);

returning_code!(
    fn clRetainEvent(event: Handle<Event>) {
        event.retain()
    }

    fn clReleaseEvent(event: Handle<Event>) {
        event.release()
    }

    fn clSetUserEventStatus(event: Handle<Event>, status: cl_int) {
        event.share()?.set_user_status(status)
    }

    fn clWaitForEvents(count: cl_uint, events: *const Handle<Event>) {
        // A callback may release an event while this call still waits for others.
        let events = unsafe { nonempty(&events, count as usize, "event_list") }?.iter().map(Handle::share);
        let events = events.collect::<Result<smallvec::SmallVec<[_; 4]>, _>>()?;
        events.iter().try_for_each(|event| Event::context(&events[0]).owns(Event::context(event), "event"))?;
        let mut outcome = Ok(());
        for event in &events {
            outcome = outcome.and(event.wait());
        }
        outcome
    }

    fn clSetEventCallback(
        event: Handle<Event>,
        status: cl_int,
        notify: Option<unsafe extern "C" fn(cl_event, cl_int, UserData)>,
        user_data: UserData,
    ) {
        let (event, notify) = (event.share()?, required(notify, "pfn_notify")?);
        let is_valid = matches!(status, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE);
        ensure!(is_valid, CL_INVALID_VALUE, "{status} is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE");
        event.on_status(status, move |event, status| unsafe { notify(event.handle(), status, user_data) });
        Ok(())
    }
);

answering!(
    fn clGetEventInfo(event: Handle<Event>, name: cl_event_info) {
        let event = event.get()?;
        Ok(match name {
            CL_EVENT_COMMAND_QUEUE => one(event.queue().map_or(null_mut(), |queue| queue.handle())),
            CL_EVENT_CONTEXT => one(Event::context(event).handle()),
            CL_EVENT_COMMAND_TYPE => one::<cl_command_type>(event.command_type),
            CL_EVENT_COMMAND_EXECUTION_STATUS => one::<cl_int>(event.poll()),
            CL_EVENT_REFERENCE_COUNT => one::<cl_uint>(event.references()),
            _ => return Err(unknown(name)),
        })
    }

    fn clGetEventProfilingInfo(event: Handle<Event>, name: cl_profiling_info) {
        let event = event.get()?;
        let stage = match name {
            CL_PROFILING_COMMAND_QUEUED => Stage::Queued,
            CL_PROFILING_COMMAND_SUBMIT => Stage::Submitted,
            CL_PROFILING_COMMAND_START => Stage::Started,
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => Stage::Ended,
            _ => return Err(unknown(name)),
        };
        Ok(one::<cl_ulong>(event.time(stage)?))
    }
);
