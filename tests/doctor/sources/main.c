int entry(void);

int main(void)
{
    return entry();
}
