/* Counts the default contexts' devices, and then runs the command in its arguments. */
#include <sys/wait.h>

#include "check.h"

int main(int argc, char **argv)
{
    printf("dev %u cpu %u gpu %u acc %u\n", clgetndev(stddev), clgetndev(stdcpu), clgetndev(stdgpu), clgetndev(stdacc));
    if (stdnpu)
        printf("npu %u\n", clgetndev(stdnpu));
    fflush(stdout);
    if (argc > 1) {
        pid_t child = fork();
        if (child == 0)
            execvp(argv[1], argv + 1);
        waitpid(child, NULL, 0);
    }
    return 0;
}
