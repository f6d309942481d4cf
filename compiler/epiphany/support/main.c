/* Takes the entry's place where a kernel is staged or spread. */
EPICL_FUNCTION(void, main, (unsigned launch, unsigned local, unsigned scratch, unsigned first, unsigned count))
{
#ifdef EPICL_IS_SPREAD
    EPICL_WORD(EPICL_HOME) = EPICL_WORD(EPICL_BARRIERS_PASSED) = 0;
#endif
#ifdef EPICL_IS_CACHED
    /* The lines serve all the lots of a launch. */
    if (EPICL_PARAMETER(CACHE_LINES)) {
        epicl_support_empty_cache(EPICL_PARAMETER(CACHE), EPICL_PARAMETER(CACHE_LINES));
        EPICL_PARAMETER(CACHE_LINES) = 0;
    }
#endif
#ifdef EPICL_PARAMETERS
    if (EPICL_PARAMETER(SCRIPT))
        epicl_support_follow_script(launch, local, scratch);
    else
#endif
        epicl_support_entry(launch, local, scratch, first, count);
#ifdef EPICL_IS_SPREAD
    /* Work-items that have returned must not keep the others waiting at a barrier. */
    epicl_support_fence();
    epicl_support_meet(1);
#endif
}
