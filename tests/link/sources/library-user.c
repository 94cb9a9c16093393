int library_main(void);

int main(void)
{
    return library_main();
}
