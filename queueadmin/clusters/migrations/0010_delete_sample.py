from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("clusters", "0009_setting_faults"), ("workloads", "0002_figures_from_samples")]

    operations = [migrations.DeleteModel(name="Sample")]
