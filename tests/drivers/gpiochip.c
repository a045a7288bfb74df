/* Stands for the kernel beneath libgpiod, by LD_PRELOAD. /dev/null is another maker's GPIO chip,
 * and /dev/zero a Pi's header, with 28 lines. Line 17 has a button to ground, which is pressed
 * while the file "pressed" exists. Line 27 has pulses 19 ms apart, of which one is missed. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/gpio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static struct gpio_v2_line_request taken;

char *realpath(const char *path, char *into) {
    if (!strncmp(path, "/sys/dev/char/1:", 16))
        return into ? strcpy(into, "/sys/bus/gpio") : strdup("/sys/bus/gpio");
    return ((char *(*)(const char *, char *))dlsym(RTLD_NEXT, "realpath"))(path, into);
}

static __u64 flags_of(unsigned line) {
    for (unsigned at = 0; at < taken.config.num_attrs; at++) {
        struct gpio_v2_line_config_attribute *each = &taken.config.attrs[at];
        if (each->attr.id == GPIO_V2_LINE_ATTR_ID_FLAGS && each->mask >> line & 1)
            return each->attr.flags;
    }
    return taken.config.flags;
}

static int take(struct gpio_v2_line_request *request) {
    int ends[2];
    taken = *request;
    if (pipe(ends)) return -1;
    request->fd = ends[0];
    for (unsigned line = 0; line < taken.num_lines; line++) {
        if (taken.offsets[line] >= 28 || !(flags_of(line) & GPIO_V2_LINE_FLAG_INPUT))
            return errno = EINVAL, -1;
        if (taken.offsets[line] != 27 || !(flags_of(line) & GPIO_V2_LINE_FLAG_EDGE_RISING))
            continue;
        for (__u64 edge = 0; edge < 30; edge++) {
            struct gpio_v2_line_event event = {edge * 19000000, GPIO_V2_LINE_EVENT_RISING_EDGE, 27};
            if (edge != 5 && write(ends[1], &event, sizeof event) < 0) return -1;
        }
    }
    return 0;
}

int ioctl(int fd, unsigned request, void *argument) {
    if (request == GPIO_V2_GET_LINE_IOCTL) return take(argument);
    if (request == GPIO_V2_GET_LINEINFO_IOCTL) return 0;
    if (request == GPIO_GET_CHIPINFO_IOCTL) {
        struct gpiochip_info *info = argument;
        struct stat device;
        fstat(fd, &device);
        strcpy(info->name, "gpiochip");
        strcpy(info->label, minor(device.st_rdev) == 5 ? "pinctrl-rp1" : "gpio-brcmstb");
        info->lines = 28;
        return 0;
    }
    if (request == GPIO_V2_LINE_GET_VALUES_IOCTL) {
        struct gpio_v2_line_values *values = argument;
        values->bits = 0;
        for (unsigned line = 0; line < taken.num_lines; line++) {
            int grounded = taken.offsets[line] == 17 && !access("pressed", F_OK);
            int high = flags_of(line) & GPIO_V2_LINE_FLAG_BIAS_PULL_UP && !grounded;
            values->bits |= (high != !!(flags_of(line) & GPIO_V2_LINE_FLAG_ACTIVE_LOW)) << line;
        }
        return 0;
    }
    return syscall(SYS_ioctl, fd, request, argument);
}
